"""The registry."""

from tests.lab.mirror import services_mirror

services_mirror()
