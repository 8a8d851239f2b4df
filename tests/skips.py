"""A pytest plugin that ends a run by saying why tests were skipped, and what that leaves unchecked."""

from collections import defaultdict

UNCHECKED = {
    "ALZOO_TEST_DATA": "reading, checking and aligning real scans; synthetic heads stand in for them",
    "ALZOO_LABEL_ENV": "the app for MONAI Label, in a real server",
    "ALZOO_DEPLOY_ENV": "the app for MONAI Deploy, in its real pipeline",
    "Chromium": "how pages look, behave and print in a browser",
    "playwright": "how pages look, behave and print in a browser",
    "optuna": "`alzoo tune`",
}


def pytest_terminal_summary(terminalreporter):
    files = defaultdict(list)
    for report in terminalreporter.stats.get("skipped", []):
        files[report.longrepr[2].removeprefix("Skipped: ")].append(report.nodeid.partition("::")[0])
    if files:
        terminalreporter.section("skipped")
    for reason, paths in files.items():
        terminalreporter.line(f"{len(paths)} skipped: {reason}")
        for cause, unchecked in UNCHECKED.items():
            if cause in reason:
                terminalreporter.line(f"  Not checked: {unchecked}.")
        terminalreporter.line(f"  In {', '.join(sorted(set(paths)))}")
