"""Whether `zero gtp` keeps time under gtp2ogs, CGOS's client and GoGui.

`python -m experiments.benchmarks.servers SIZE [GTP_ARGUMENT...]`, from the project's folder. The
stand-ins are the tests'. Each sets up once with an empty compilation cache, and then plays a game.
"""

import os
import sys
import tempfile

from tests.gtp import controllers
from tests.gtp.test_guis import running

if __name__ == "__main__":
    size, arguments = int(sys.argv[1]), ["--resign", "0", *sys.argv[2:]]
    for kind in (controllers.Ogs, controllers.Cgos, controllers.GoGui):
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
            with running(*arguments, env=environment) as zero:
                cold = kind(zero, size)
                cold.ask("list_commands")
                cold.begin()
                cold.generate()
                cold.ask("final_score")
            with running(*arguments, env=environment) as zero:
                warm = kind(zero, size)
                game = warm.play()
        print(
            f"{kind.__name__}: the slowest setup command took {cold.played.slowest_setup:.1f} s "
            f"cold. Warm, the first move took {game.move_seconds[0]:.1f} s and the slowest "
            f"{max(game.move_seconds):.1f} s, {'in time' if warm.time_was_kept() else 'TOO LATE'}. "
            f"Zero counts {game.zeros_result}, and the server {game.servers_result}.",
            flush=True,
        )
