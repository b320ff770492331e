"""One `ValueError` per kind of mistake."""

import difflib
from collections.abc import Collection, Iterable


class EuchreError(ValueError):
    """A mistake in what was given to euchre-env. The message names the cause."""


class NotationError(EuchreError):
    """Text that is not a card, a seat or an action."""


class IllegalActionError(EuchreError):
    """An action that the rules forbid here. The game is unchanged."""


class ImpossiblePositionError(EuchreError):
    """A deal, score or view that no game could reach."""


class ConfigError(EuchreError):
    """A wrong rule setting, option or training config."""


class AgentError(EuchreError):
    """An agent that cannot be loaded, or that failed to give a legal action."""


class RefusalError(AgentError, ConfigError):
    """An agent that declines a position, as one does whose encoding cannot express the rules."""


class StorageError(EuchreError):
    """A checkpoint, record or database that cannot be read or written."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """A message for a name that is not among the choices, with the likeliest correction."""
    choices = list(choices)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(choices)}"
    return f'unknown {kind} "{repr(str(name)[:80])[1:-1]}"; {hint}'  # escaped, so it is one line


def misspelt_key(keys: Collection[str], known: set[str]) -> str | None:
    """Name a key that is nearly one of those that are missing, with its correction."""
    for key in set(keys) - known:
        if meant := difflib.get_close_matches(str(key).lower().strip(), known - set(keys), 1, 0.8):
            return f'"{key}"; did you mean "{meant[0]}"?'
    return None


def check_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if name not in choices:
        raise ConfigError(unknown(kind, name, choices))
