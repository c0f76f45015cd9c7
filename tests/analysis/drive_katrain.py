"""Runs under KaTrain's own Python: its engine class analyses a game, and its ranked bot plays."""

import json
import sys
import time

from katrain.core.ai import generate_ai_move
from katrain.core.base_katrain import KaTrainBase
from katrain.core.constants import AI_RANK, OUTPUT_ERROR
from katrain.core.engine import KataGoEngine
from katrain.core.game import Game, KaTrainSGF


class Headless(KaTrainBase):
    errors = ()

    def log(self, message, level=0):
        if level == OUTPUT_ERROR:
            self.errors += (str(message),)


command, record = sys.argv[1:]
katrain = Headless(force_package_config=True)
own = {"backend": "custom", "altcommand": command, "allow_recovery": False}
engine = KataGoEngine(katrain, katrain.config("engine") | own | {"max_visits": 8, "fast_visits": 8})
game = Game(katrain, engine, move_tree=KaTrainSGF.parse_sgf(record))
nodes = game.root.nodes_in_tree
while not all(node.analysis_complete for node in nodes) and not katrain.errors:
    time.sleep(0.1)
game.redo(len(nodes))
played = [generate_ai_move(game, AI_RANK, {"kyu_rank": 8})[0].gtp() for _ in range(6)]
engine.shutdown(finish=True)
found = {
    "scores": [node.score for node in nodes],
    "lost": [node.points_lost for node in nodes[1:]],
    "owners": [len(node.ownership) for node in nodes],
}
print(json.dumps(found | {"played": played, "errors": katrain.errors}))
