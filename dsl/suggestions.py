"""Finds the rules that an unknown name may have meant, by their spelling and by their meaning."""

import re
from collections import Counter
from collections.abc import Mapping

from gw.dsl.diagnostics import closest

_MOST_SUGGESTIONS = 3
_LONGEST_NAME = 100
_TYPO = 0.85  # So alike that meaning has no say.
_ENDING = re.compile("e?s?$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]|[^\W\d_A-Za-z]+")


def likely_rules(name: str, meanings: Mapping[str, str]) -> list[str]:
    """The best of these rules, each given with its `##` meaning. Equally good ones all come."""
    if typo := closest(name, meanings, _TYPO):
        return [typo]
    asked = _words(name[:_LONGEST_NAME])
    in_meaning = {rule: asked & _words(meaning) for rule, meaning in meanings.items()}
    in_name = {rule: asked & _words(rule) for rule in meanings}
    users = Counter(word for rule in meanings for word in in_meaning[rule] | in_name[rule])
    telling = {word for word, rules in users.items() if rules <= max(3, len(meanings) // 8)}

    def score(rule: str) -> float:
        """Rare words count most. A word of a name counts by how much of that name is asked for."""
        share = len(in_name[rule]) / max(1, len(_words(rule)))
        weights = {w: (w in in_meaning[rule]) + (w in in_name[rule]) * share for w in telling}
        return sum(weights[word] / users[word] for word in sorted(telling))

    if best := max(map(score, meanings), default=0):
        # Common words break ties.
        tied = {r: len(in_meaning[r] | in_name[r]) for r in meanings if score(r) == best}
        return [rule for rule in tied if tied[rule] == max(tied.values())][:_MOST_SUGGESTIONS]
    return [alike] if (alike := closest(name, meanings)) else []


def _words(text: str) -> set[str]:
    """Without case or plural. A lone letter keeps its case: `X` is a name, and `x` a variable."""
    words = set(_WORD.findall(text)) - {"A"}
    return {w if len(w) == 1 else _ENDING.sub("", w.lower()) for w in words}
