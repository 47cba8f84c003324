from tests.support.programs import eventually


def first_card(telegram):
    """The first message that asks for a raise. A warning may come before it."""
    return eventually(lambda: [m for m in telegram.messages if "Cancel" in m.labels], 90)[0]
