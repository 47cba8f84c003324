def test_an_owner_hears_once_that_a_models_price_is_guessed(unpolled, agent):
    guess = {"guessed_model": "claude-opus-7", "priced_as": "claude-opus-5-5", "estimate": True}
    for _ in range(2):
        agent.settle(agent.start(), 1, **guess)
        unpolled.settle()
    [message] = unpolled.messages
    assert "claude-opus-7, so its calls are charged the price of claude-opus-5-5" in message.text
