"""Shorthand for the providers that owners add by name."""

from budgets.providers import drafts, registry
from budgets.providers.drafts import Draft
from tests.support.cast import as_owner
from tests.support.providers import ANTHROPIC_KEY, OPENAI_KEY


def draft_for(fake, name, api="openai", **settings):
    """A provider that leads to the fake, with the key that the fake accepts."""
    usual = {"url": fake.url, "key": ANTHROPIC_KEY}
    if api == "openai":
        usual = {"url": f"{fake.url}/v1", "key": OPENAI_KEY}
    return drafts.clean(Draft(name, api, **usual | settings))


def add_provider(fake, name, api="openai", **settings):
    as_owner(registry.add, draft_for(fake, name, api, **settings))


def change_provider(fake, name, api="openai", **settings):
    as_owner(registry.change, draft_for(fake, name, api, **settings))
