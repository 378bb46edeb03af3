"""Publishes two releases of the stand-in, a minor version apart."""

from tests.lab.lab import Lab
from tests.standins.k3s import release

for version in (release.OLDER_VERSION, release.VERSION):
    release.publish(Lab().share, version)
