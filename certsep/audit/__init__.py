"""The papers' bounds beside what is achieved. The names in ``__all__`` are public."""

from certsep.audit.data import audit_data
from certsep.audit.findings import Audit, Finding, LayerAudit, MethodAudit
from certsep.audit.hunting import Hunt, hunt, tighten

__all__ = ["Audit", "Finding", "Hunt", "LayerAudit", "MethodAudit", "audit_data", "hunt", "tighten"]
