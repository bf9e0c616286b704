from compare import options


def command(
    impl: options.Impls = None,
    profile: options.Profiles = "both",
    scenario: options.Scenarios = None,
) -> int:
    """Move impls to the newest releases that install, and show what changed."""
    from compare.impls import select_impls
    from compare.upgrade import upgrade
    from compare.views.diff import print_difference

    found = upgrade(select_impls(impl), options.profiles(profile), scenario)
    if found:
        print_difference(found)
    return int(bool(found and found.regressions))
