"""The function that a trial deploys on Google."""


def answer(_request: object) -> str:
    return "ok"
