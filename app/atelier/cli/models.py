"""atelier models pull."""

from argparse import Namespace

from atelier.cli.flags import AddCommand
from atelier.cli.terminal import tell


def register(add_command: AddCommand) -> None:
    actions = add_command("models", "Manage the models").add_subparsers(metavar="ACTION", required=True)
    actions.add_parser("pull", help="Download them now, after which nothing needs the network").set_defaults(run=pull)


def pull(_: Namespace) -> None:
    from atelier.needs import needed_models
    from atelier_core.errors import RefusalError
    from atelier_core.settings import Settings
    from atelier_engine.errors import ModelError
    from atelier_engine.models.catalogue import YUNET
    from atelier_engine.models.store import ModelStore

    settings = Settings.load()
    store = ModelStore(settings.models_dir, tell)
    for model in needed_models(settings):
        try:
            tell(f"{model.name}: {store.path(model)}")
        except ModelError as error:
            if model is not YUNET:
                raise RefusalError(str(error)) from error
            tell(f"{error} Until then all works but finding faces in photos.")
