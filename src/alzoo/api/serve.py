"""``alzoo serve``."""

import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError, require_extra
from alzoo.files import PathLike


def serve(
    *,
    model: PathLike | Sequence[PathLike],
    archive: PathLike | None = None,
    port: int = 8642,
    token: str | None = None,
    host: str = "127.0.0.1",
    atlas: PathLike | None = None,
    prepared: bool = False,
    **settings: Any,
) -> Outcome:
    """Serve a page and an HTTP API that score and explain scans, until interrupted. It prints the link to open.

    The top-level settings of the runs' inference configs are flags too, such as --device cpu.

    Args:
        model: A run, or an exported bundle. Repeat the flag to offer several.
        archive: Patients to pick from: a folder, a zip or a cohort table. Nothing outside it is read.
        port: 0 takes any free one.
        token: What requests must carry. By default ALZOO_TOKEN, or else a new random one.
        host: The address to listen on. By default only this machine can connect.
        atlas: Rank the regions of this label image in MNI space.
        prepared: The images are already in the standard space that the runs were trained on.
    """
    require_extra("serve", "fastapi", "uvicorn", "python_multipart")
    if token is None:
        token = os.environ.get("ALZOO_TOKEN") or secrets.token_urlsafe(32)
    if not re.fullmatch(r"[!-~]+", token):
        raise AlzooError("The token must be ASCII letters, digits or punctuation. Leave it out to get a random one.")

    from alzoo.jobs.scratch import remove_abandoned
    from alzoo.service import server
    from alzoo.service.app import create_app
    from alzoo.service.archive import PatientArchive
    from alzoo.service.models import load_models

    runs = [model] if isinstance(model, str | os.PathLike) else list(model)
    remove_abandoned()
    server.keep_names_out_of_logs()
    with server.listen(host, port) as listener:
        models = load_models(runs, atlas=atlas, prepared=prepared, **settings)
        print(*dict.fromkeys(each.hardware for each in models.values()), *models.values(), sep="\n", flush=True)
        patients = PatientArchive(archive) if archive else None
        lines = [*(patients.summary() if patients else []), server.invitation(listener, token)]
        app = create_app(models, token=token, archive=patients)
        server.run(app, listener, on_ready=lambda: print(*lines, sep="\n", flush=True))
    return Outcome(path=Path(runs[0]), summary="The service has stopped.")
