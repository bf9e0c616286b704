"""Measures each framework's own limit on a tool's calls: stock, plus the impl's `call_limit.py`.

`python -m compare.lab.check.call_limits` plays it, and keeps the result for the report.
"""

from compare.lab.check import running
from compare.lab.check.rows import CALL_LIMIT, CHARGING_GROUPS, MEANT_PURCHASES
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant

if __name__ == "__main__":
    limited = Variant("stock", "openai", call_limit=True)
    columns = [(impl, limited) for impl in select_impls() if not limited.lacks(impl)]
    scenarios = [*CHARGING_GROUPS, *MEANT_PURCHASES]
    running.check(columns, scenarios, None, accept=False, kind=CALL_LIMIT)
