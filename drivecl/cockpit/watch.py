"""`evaluate --watch`: a model's drives in the window, at their real speed."""

import math
from collections.abc import Sequence

from drivecl.cockpit.controls import Command
from drivecl.cockpit.dashboard import Banner, Dashboard
from drivecl.cockpit.window import Window
from drivecl.driving.scored import ScoredPolicy
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Outcome
from drivecl.policies.policy import Policy
from drivecl.sim.environment import Drive, Environment
from drivecl.world.episode import Episode

_KEYS = {"Enter": "skip this drive", "Esc": "score the rest unwatched"}
_EVENT_SHOWN_S = 1.5


class Watcher(ScoredPolicy):
    """Watching changes no score: a skipped drive is still driven to its end. Close it after use."""

    def __init__(self, environment: Environment, policy: Policy, width_px: int) -> None:
        super().__init__(environment, policy)
        self._window = Window("drivecl: watching", width_px, "Without --watch, the report has clips.")
        # A pause would leave a car that moves by the clock to itself, and change its score.
        self._keys = _KEYS if environment.runs_in_real_time else {"Space": "pause", **_KEYS}
        self.open = True

    def watch(self, episodes: Sequence[Episode], model_name: str) -> dict[int, Outcome]:
        """Show drives, the scenarios in turn, until the window closes. Returns outcomes by position."""
        outcomes: dict[int, Outcome] = {}
        for position in sorted(range(len(episodes)), key=lambda position: episodes[position].number):
            if self.open:
                self._title, self._skipped = (
                    f"{model_name}, drive {len(outcomes) + 1} of {len(episodes)}",
                    False,
                )
                (outcomes[position],) = self.drive_all([episodes[position]])
        return outcomes

    def close(self) -> None:
        if self.open:
            self.open = False
            self._window.close()

    def _show(self, drive: Drive, event: Event | None) -> None:
        steering = self._rows[drive][-1][0]
        board = Dashboard(
            self._environment,
            drive,
            self._frames[0],
            self._title,
            state=f"Disengagements: {len(self._disengagements[drive])}",
            recording=False,
            human=False,
            steering=steering,
            model_steering=steering,
            reach_deg=self._environment.reach_deg,
            keys=self._keys,
        )
        self._exchange(board)
        if event:
            advice = "The drive ends here." if drive.finished else "The car resumes past the hazard."
            banner = Banner(f"Disengagement: {event.plain}", advice, alert=True)
            for _ in range(math.ceil(_EVENT_SHOWN_S * self._environment.hz)):
                self._exchange(board._replace(banner=banner))

    def _exchange(self, board: Dashboard) -> None:
        """Show one frame, and keep showing it for as long as the person pauses."""
        paused = False
        while self.open and not self._skipped:
            shown = board._replace(banner=Banner("Paused", "Space drives on.")) if paused else board
            commands = self._window.exchange(shown).commands
            paused ^= Command.PAUSE in commands and "Space" in self._keys
            self._skipped = Command.HAND_BACK in commands
            if Command.QUIT in commands:
                self.close()
            if not paused:
                return
