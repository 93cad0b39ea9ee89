"""Colours rule files wherever Pygments is used: in the manual, in notebooks and in `pygmentize`.

The patterns are those of the TextMate grammar that editors read, so the two cannot drift apart.
"""

import json
from importlib.resources import files

from pygments import token
from pygments.lexer import RegexLexer

_TEXTMATE = json.loads(files("gw.dsl").joinpath("editor/gw.tmLanguage.json").read_bytes())
_TOKEN_OF_SCOPE = {
    "comment": token.Comment,
    "string": token.String,
    "keyword": token.Keyword,
    "constant": token.Number,
    "support": token.Name.Builtin,
    "entity": token.Name.Class,
}
_PATTERNS = [
    (rule.get("match") or "{begin}[^{end}]*{end}".format(**rule), rule["name"].partition(".")[0])
    for rule in _TEXTMATE["patterns"]
]


class GwLexer(RegexLexer):
    name = "gw"
    aliases = ["gw"]
    filenames = ["*.gw", "*.rule"]
    tokens = {
        "root": [
            *((pattern, _TOKEN_OF_SCOPE[scope]) for pattern, scope in _PATTERNS),
            (r"\w+|\s+|.", token.Text),
        ]
    }
