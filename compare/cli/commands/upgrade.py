from compare.cli import options


def command(
    impl: options.Impls = None,
    profile: options.Profiles = "both",
    scenario: options.Scenarios = None,
) -> int:
    """Move impls to the newest releases that install, and show what changed."""
    from compare.cli.views.diff import print_difference
    from compare.lab.extras.diff.upgrade import upgrade
    from compare.lab.impls.folders import select_impls

    found = upgrade(select_impls(impl), options.profiles(profile), scenario)
    if found:
        print_difference(found)
    return int(bool(found and found.regressions))
