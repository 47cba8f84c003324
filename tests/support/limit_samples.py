"""A clean sample of each layout."""

import json

NATIVE = """\
timezone: Europe/Berlin
budget:
  brain: {day: 30, month: 600}
  scenario: {run: 3, day: 12}
  role: {day: 6}
scenarios:
  newsletter:
    day: null
    run: {usd: 8, attempts: 10}
roles:
  coder:
    week: {usd: {max: 90, warn_at: 0.5, ceiling: soft}, tokens: 40000000}
rates:
  acme-1: {input: 2, output: 10.5, context_window: 200000}
"""

FOLDER = {
    "constitution/MANIFEST.yaml": (
        "name: acme\nloop:\n  budget: 40\nbudget:\n  brain: {day: 30}\n  role: {day: 6}\n"
    ),
    "constitution/Agents/system/role-judge.md": "---\nbudget:\n  week: 9\n---\n# Judge\n",
    "features/news/digest.scenario.md": (
        "---\ntitle: Digest\nloop:\n  budget: 3\nbudget:\n  run: 2\n  day: null\n---\nbudget: 1\n"
    ),
    "features/news/writer.agent.md": "---\nbudget: {day: 10}\n---\n",
    "features/news/notes.md": "---\nbudget: {day: 99}\n---\n",
    "features/shop/buyer.agent.md": "---\nbudget:\n  day: 1\n---\n",
}


def config(*entries):
    return json.dumps({"name": "acme", "settings": {"theme": "dark", "budgets": entries}})


def save(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
