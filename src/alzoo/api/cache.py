"""``alzoo cache``."""

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike


def cache(*, clear: bool = False, cache_dir: PathLike | None = None) -> Outcome:
    """Show where training keeps its preprocessed scans and how much room they take, or clear them.

    Beyond 20 GB, or the number of gigabytes in ALZOO_CACHE_GB, the least recently used scans are removed.

    Args:
        clear: Remove every scan that no running job is using. Other files in the folder stay.
        cache_dir: By default ALZOO_CACHE_DIR, or the user's cache folder.
    """
    from alzoo.data import eviction

    root, limit = eviction.cache_root(cache_dir), eviction.limit_bytes()
    before = len(eviction.entries(root))
    if clear and before:
        eviction.evict(root, down_to_bytes=-1)
    sizes = [facts.st_size for facts in eviction.entries(root).values()]
    lines = [f"Cache: {root}", f"Entries: {len(sizes)}, taking {sum(sizes) / 1e9:.2f} GB of {limit / 1e9:g} GB."]
    if clear:
        lines.append("A running job is using those that are left." if sizes else f"Removed: {before}.")
    return Outcome(path=root, summary="\n".join(lines))
