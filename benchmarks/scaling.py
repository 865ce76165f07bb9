"""How time and memory grow when one dimension of a generated project grows tenfold."""

import argparse
import tempfile
from pathlib import Path

from timing import TOOL, side_by_side

HEAD = "from openai import OpenAI\n\nclient = OpenAI()\n"
CALL = 'client.chat.completions.create(model="gpt-5.4", messages=[{"role": "user", "content": text}])'
READ = "choices[0].message.content"
WRAPPER = f"{HEAD}def ask_0(text):\n    return {CALL}\n"


def files(size: int) -> dict[str, str]:
    return {f"job_{n}.py": f"{HEAD}def run_{n}(text):\n    return {CALL}.{READ}\n" for n in range(size)}


def calls_in_one_file(size: int) -> dict[str, str]:
    return {"main.py": HEAD + f"text = input()\nreply = {CALL}\nprint(reply.{READ})\n" * size}


def callers_of_one_wrapper(size: int) -> dict[str, str]:
    return {"main.py": WRAPPER + "".join(f"def use_{n}():\n    print(ask_0('{n}').{READ})\n" for n in range(size))}


def wrapper_chain(size: int) -> dict[str, str]:
    links = "".join(f"def ask_{n + 1}(text):\n    return ask_{n}(text)\n" for n in range(size))
    return {"main.py": f"{WRAPPER}{links}print(ask_{size}('hi').{READ})\n"}


def calls_on_one_history(size: int) -> dict[str, str]:
    turn = (
        'history.append({"role": "user", "content": input()})\n'
        'reply = client.chat.completions.create(model="gpt-5.4", messages=history)\n'
        f'history.append({{"role": "assistant", "content": reply.{READ}}})\n'
    )
    return {"main.py": f"{HEAD}history = []\n{turn * size}"}


SHAPES = (files, calls_in_one_file, callers_of_one_wrapper, wrapper_chain, calls_on_one_history)
WORK = {
    **{shape.__name__.replace("_", " "): (shape, [TOOL, "migrate"]) for shape in SHAPES},
    "flows under review": (calls_in_one_file, ["sh", "-c", f"yes n | {TOOL} review"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(f"{'from ' + str(args.size) + ' to ten times the':<26}{'time':>19}{'ratio':>7}{'memory ratio':>14}")
    for title, (shape, command) in WORK.items():
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            for folder, size in ((small, args.size), (large, 10 * args.size)):
                for name, code in shape(size).items():
                    Path(folder, name).write_text(code)
            before, after = side_by_side([(command, Path(each)) for each in (small, large)], args.runs)
        times = f"{before.seconds:.2f} to {after.seconds:.2f} s"
        ratios = f"{after.seconds / before.seconds:>7.1f}{after.megabytes / before.megabytes:>14.1f}"
        print(f"{title:<26}{times:>19}{ratios}")


if __name__ == "__main__":
    main()
