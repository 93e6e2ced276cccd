"""A person at the window, as a `Driver`."""

from collections.abc import Sequence

from drivecl.cockpit.cockpit import Cockpit
from drivecl.cockpit.settings import HumanSettings
from drivecl.cockpit.window import Window
from drivecl.driving.driver import Correction
from drivecl.driving.recorder import Recorder
from drivecl.world.episode import Episode


class Person:
    is_scripted = False

    def __init__(self, session_name: str, window_px: int, settings: HumanSettings) -> None:
        without_a_display = "driver=expert, the scripted driver, needs none."
        self._window, self._settings = (
            Window(f"drivecl: {session_name}", window_px, without_a_display),
            settings,
        )

    def record(self, recorder: Recorder, episodes: Sequence[Episode], noise_deg: float) -> None:
        """A person strays by themselves, so no noise is added."""
        cockpit = Cockpit(self._window, recorder, self._settings, labels="steering")
        for number, episode in enumerate(episodes, 1):
            if not cockpit.quit:
                briefing = (
                    f"Keep to the {episode.lane} lane while it is open"
                    if episode.tags
                    else "Keep to the road"
                )
                cockpit.drive(episode, f"Road {number} of {len(episodes)}", briefing)

    def correct(self, recorder: Recorder, correction: Correction) -> None:
        cockpit = Cockpit(self._window, recorder, self._settings, labels="path")
        corrected: list[Episode] = []
        for episode in correction.candidates:
            title = f"Takeover {len(corrected) + 1} of {correction.takeovers}"
            if cockpit.drive(episode, title, "The model drives. Steer to take over", correction.policy):
                corrected.append(episode)
            if cockpit.quit or len(corrected) == correction.takeovers:
                break
        for number, episode in enumerate(correction.pass_episodes(recorder.environment, corrected), 1):
            if not cockpit.quit:
                briefing = f"Now drive the {episode.lane} lane yourself"
                cockpit.drive(episode, f"Pass {number} of {correction.passes}", briefing)

    def close(self) -> None:
        self._window.close()
