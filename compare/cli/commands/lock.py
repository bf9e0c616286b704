from compare.cli import options


def command(impl: options.Impls = None) -> None:
    """Write an impl's lock files from its pyproject.toml, keeping the versions already locked."""
    from compare.impls.folders import select_impls
    from compare.impls.locks import write_locks
    from compare.system.terminal import out, plain

    for chosen in select_impls(impl):
        write_locks(chosen)
        out.print(plain(f"{chosen.name}: {chosen.framework} {chosen.version}"))
