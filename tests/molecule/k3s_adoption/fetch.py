"""Builds the stand-in. No release is published, since adopting downloads nothing."""

from tests.lab.lab import Lab
from tests.standins.k3s import release

release.build(Lab().share / "k3s")
