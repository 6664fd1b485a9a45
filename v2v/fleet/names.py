"""Finding a name again, though it is typed in another case or its accents are encoded otherwise."""

import unicodedata
from collections.abc import Iterable, Iterator


def folded(name: str) -> str:
    """Unicode's canonical caseless form (section 3.13), with spaces as a name keeps them."""
    caseless = unicodedata.normalize("NFD", " ".join(name.split())).casefold()
    return unicodedata.normalize("NFD", caseless)


def match(given: str, names: Iterable[str]) -> str | None:
    """The name that is spelt so, or else the only one that is like it."""
    known = set(names)
    if given in known:
        return given
    for form in (lambda name: unicodedata.normalize("NFC", name), folded):
        wanted = form(given)
        if len(alike := [name for name in known if form(name) == wanted]) == 1:
            return alike[0]
    return None


def lookalikes(names: Iterable[str]) -> Iterator[str]:
    """A note on the first two that a reader could not tell apart."""
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(unicodedata.normalize("NFC", name), name) != name:
            yield f"Two vehicles are called {name}, with accents encoded differently. Rename one."
            return
