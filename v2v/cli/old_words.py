"""V2Verifier's command lines, of every release, put into our options.

2.0-beta  local|remote dsrc|cv2x [-g] [--device cohda|sdr]
2.0       receiver|transmitter [-t dsrc|cv2x] [-g web|tk] [--test]
3.0.0     dsrc|cv2x transmitter|receiver [--test] [--gui]
3.0.1     dsrc|cv2x transmitter|receiver tkgui|webgui|nogui [--test]
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperOption

from v2v.errors import InputError
from v2v.v2verifier.config import is_file

CV2X = """\
cv2x: v2v has no C-V2X radio layer. It carries its messages over 802.11p, which is `dsrc`. Instead:
  --set link.kind=udp --set link.mtu=c-v2x   runs a fleet with C-V2X's frame size, and no PHY
  v2v decode CAPTURE                         reads and verifies the messages in a unit's capture
  v2v compare FLEET                          gives each scheme's bytes and processor time"""

_TECHNOLOGIES = ("dsrc", "cv2x", "c-v2x", "c_v2x")
_WORDS = {"dsrc": ["--dsrc"], "tkgui": ["--gui"], "webgui": ["--gui"], "nogui": []}
_GONE = {
    "--spoofer": "Run `v2v import`, and give a vehicle `attack: spoof`.",
    "--hostname": "Certificates here carry no name. Leave it out.",
    "--hostnamefile": "Certificates here carry no name. Leave it out.",
}


def translate(given: Sequence[str], valued: Collection[str], has_gui: bool) -> list[str]:
    """`valued` are our options that take a value, which is never one of the old words."""
    rest, args = list(given), list[str]()
    while rest:
        if (word := rest.pop(0)) == "--":
            return [*args, word, *rest]
        name, _, value = word.partition("=")
        if word[:2] in ("-t", "-g") and word[2:].lstrip("=") in (*_TECHNOLOGIES, "web", "tk"):
            name, value = word[:2], word[2:].lstrip("=")
        following = value or (rest[0] if rest else "")
        if word in valued:
            args += [word, *rest[:1]]
            del rest[:1]
        elif name in _GONE:
            raise InputError(f"{name}: v2v has no such option. {_GONE[name]}")
        elif name == "--technology" or (name == "-t" and following.lower() in _TECHNOLOGIES):
            if following.lower() not in _TECHNOLOGIES:
                raise InputError(f"--technology {following}: choose dsrc.")
            args += _word(following)
            del rest[: not value]
        elif name in ("-g", "--with-gui", "--gui"):
            args.append("--gui")
            del rest[: not value and following in ("web", "tk") and not is_file(Path(following))]
        elif name == "--device":  # It chose among C-V2X radios, and did nothing with `dsrc`.
            del rest[: not value]
        else:
            args += [word] if is_file(Path(word)) else _word(word)
    # A transmitter took the words for a GUI, and showed none.
    return [word for word in args if has_gui or word != "--gui"]


def _word(word: str) -> list[str]:
    if word.lower() in _TECHNOLOGIES[1:]:
        raise InputError(CV2X)
    return _WORDS.get(word.lower(), [word])


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [one for one in self.params if isinstance(one, TyperOption)]
        valued = {name for one in options if not one.is_flag for name in one.opts}
        has_gui = any("--gui" in one.opts for one in options)
        return super().parse_args(ctx, translate(args, valued, has_gui))
