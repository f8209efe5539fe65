"""What an estimator stores. `lae.save` and pickle write the same state."""

from inspect import signature
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lae.storage.encoding import FORMAT_VERSION, decode, encode, migrations
from lae.support.snapshots import snapshot


class Stored(BaseEstimator):
    def _state(self, whole: bool) -> dict[str, Any]:
        """A `whole` one, for pickle, also has the private attributes that others have set."""
        own, state = vars(self).copy(), {}
        fitted = [name for name in own if name.endswith("_") and not name.startswith("_")]
        for part, names in ("params", signature(type(self)).parameters), ("fitted", fitted):
            state[part] = {name: own.pop(name) for name in names if name in own}
        if whole:
            return {**state, "other": own}
        state["params"].pop("device", None)  # a file opens on the CPU, wherever it was made
        return state

    def _frozen(self) -> Self:
        """A copy that answers alike, without what it would need to go on learning."""
        return snapshot(self)

    def _check_can_be_saved(self) -> None:
        check_is_fitted(self)

    def _restore(self, state: dict[str, Any]) -> None:
        """A parameter that is newer than the state gets its default, in users' subclasses too."""
        kinds = [kind for kind in reversed(type(self).__mro__) if issubclass(kind, Stored)]
        known = [each for kind in kinds for each in signature(kind).parameters.values()]
        defaults = {each.name: each.default for each in known if each.default is not each.empty}
        self.__dict__.update(defaults | state["params"] | state["fitted"] | state.get("other", {}))

    def __getstate__(self) -> dict[str, Any]:
        """Other attributes stay as they are, so that a subclass can leave some out."""
        state, aside = self._state(whole=True), dict[str, Any]()
        other = state.pop("other")
        return {**other, "lae_state": (FORMAT_VERSION, encode(state, aside, whole=True), aside)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "lae_state" not in state:
            self._restore(migrations().from_pickle(self, state))
            return
        version, description, aside = (other := dict(state)).pop("lae_state")
        check_version(version, "this pickle")
        self._restore({**decode(description, aside, version), "other": other})


def check_version(version: int, source: object) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{source} has format version {version}, and this lae reads up to {FORMAT_VERSION}: "
            "upgrade to a newer lae"
        )
