from compare.cli import options


def command(impl: options.Impls = None) -> None:
    """Write an impl's lock files from its pyproject.toml, keeping the versions already locked."""
    from compare.core.system.terminal import out, plain
    from compare.lab.impls.folders import select_impls
    from compare.lab.impls.locks import write_locks

    for chosen in select_impls(impl):
        write_locks(chosen)
        out.print(plain(f"{chosen.name}: {chosen.framework} {chosen.version}"))
