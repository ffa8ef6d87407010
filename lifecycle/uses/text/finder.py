"""Searching the renderings of a file for the APIs and the settings that they spell."""

from collections.abc import Sequence

from .. import messages
from ..branches import Rendering
from ..lines import LineNumbers
from ..model import SettingUse, TextSearch, Use
from ..names import ApiNames
from ..setting_names import SettingNames
from .apis import SpellingFinder
from .outline import outline
from .settings import find_settings


class TextFinder:
    """Finds APIs and settings in text of any language."""

    def __init__(self, names: ApiNames, setting_names: SettingNames) -> None:
        self._spellings = SpellingFinder(names)
        self._setting_names = setting_names

    def find(
        self, path: str, text: str, renderings: Sequence[Rendering], search: TextSearch
    ) -> tuple[list[Use], list[SettingUse]]:
        """Return what the renderings of the file's `text` use, each once and at its line of that text."""
        lines = LineNumbers(text)
        uses: dict[object, Use] = {}
        settings: dict[object, SettingUse] = {}
        for rendering in renderings:
            root = outline(rendering.text)
            for api in self._spellings.find(root, is_manifest=search.is_manifest) if search.apis else ():
                offset, conditional = rendering.origin(api.offset)
                line = lines.at(offset)
                obstacle = messages.IN_OTHER_TEXT()
                use = Use(api.api_version, api.kind, line, api.form, conditional, (), obstacle, subject=api.subject)
                uses.setdefault((api.api_version, api.kind, line), use)
            for found in find_settings(root, path, self._setting_names) if search.settings else ():
                offset, conditional = rendering.origin(found.offset)
                setting = SettingUse(found.setting, lines.at(offset), found.value, conditional)
                settings.setdefault(setting._replace(conditional=False), setting)
        return list(uses.values()), list(settings.values())
