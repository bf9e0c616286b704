from compare.cli import options


def command(impl: options.Impls = None, as_json: options.Json = False) -> None:
    """Remove built environments: all, or those of the impls named. Results and state stay."""
    from compare.core.system.terminal import out, plain, print_json
    from compare.lab.impls import environments
    from compare.lab.impls.folders import select_impls

    folders = environments.every_environment()
    if impl:
        theirs = [
            environments.location(i, extras=e) for i in select_impls(impl) for e in (False, True)
        ]
        folders = [folder for folder in folders if folder in theirs]
    size = round(sum(map(environments.remove, folders)), 1)
    if as_json:
        print_json({"removed": len(folders), "size_mb": size})
    else:
        note = "`uv cache clean` frees the downloads too."
        out.print(plain(f"Removed {len(folders)} environments, {size:g} MB. {note}"))
