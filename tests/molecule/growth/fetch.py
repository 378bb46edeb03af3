"""The registry and helm."""

from tests.lab.mirror import services_mirror

services_mirror()
