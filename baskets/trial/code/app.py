"""The function that a trial deploys."""


def handler(_event: object, _context: object) -> str:
    return "ok"
