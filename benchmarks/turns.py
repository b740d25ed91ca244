"""Time contenders side by side, each in a process of its own, so that none gains from what another has set."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import Connection

WARM_UP_ROUNDS = 2


class Turns:
    """A contender's end of the clock."""

    def __init__(self, connection: Connection, rounds: int) -> None:
        self.connection, self.rounds, self.started = connection, rounds, 0.0

    def wait(self) -> None:
        """Report the round that has ended, and wait for the next."""
        self.connection.send(time.perf_counter() - self.started)
        if not self.connection.recv():
            sys.exit()
        self.started = time.perf_counter()

    def __iter__(self) -> Iterator[int]:
        self.wait()
        for number in range(self.rounds):
            yield number
            self.wait()


Contender = Callable[[Turns], None]


def take_turns(contenders: Mapping[str, Contender], rounds: int) -> dict[str, float]:
    """The mean seconds of a round, after the warm-up."""
    context, connections, processes = multiprocessing.get_context("spawn"), {}, []
    for name, contender in contenders.items():
        connections[name], its_end = context.Pipe()
        processes.append(context.Process(target=contender, args=[Turns(its_end, WARM_UP_ROUNDS + rounds)], daemon=True))
        processes[-1].start()
        its_end.close()
    for connection in connections.values():
        connection.recv()  # it is ready
    seconds = dict.fromkeys(contenders, 0.0)
    for number in range(WARM_UP_ROUNDS + rounds):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            time.sleep(0.2)  # idle threads spin for a while
            connections[name].send(True)
            taken = connections[name].recv()
            seconds[name] += taken / rounds if number >= WARM_UP_ROUNDS else 0
    for connection, process in zip(connections.values(), processes, strict=True):
        connection.send(False)
        process.join()
    return seconds
