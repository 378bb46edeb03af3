"""status.yml: the plan of site.yml is made, to count what is pending, and not carried out."""

from __future__ import annotations

from .purpose import Purpose


class Status(Purpose):
    loads_charts = False
