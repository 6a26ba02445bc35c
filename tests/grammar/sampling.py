"""Draws sentences from a grammar and from Home Assistant's templates, to hold each to the other."""

import random
from collections import defaultdict
from dataclasses import replace

from hassil import Intents, RangeSlotList, TextSlotList
from hassil.expression import Alternative, ListReference, Permutation, RuleReference, TextChunk
from home_assistant_intents import get_intents

from tests.grammar.agent import HERE
from tests.grammar.homes import entity, graph_of

FREE_WORDS = "oat milk"


def targets(home, slots):
    """The entities that slots pick out, or the slots themselves where that isn't known."""
    place = {key: slots.pop(key) for key in ("area", "floor") if key in slots}
    if slots.get("name", FREE_WORDS) == FREE_WORDS:
        return frozenset(place.items())
    name = slots.pop("name")
    named = [entity for entity in home.entities if name in entity.names]
    # With a place, Home Assistant tries "garage door" as a kind of cover there before the name.
    is_unique = len(named) == 1 and not (place and name in ("Garage Door", "Puerta del garaje"))
    return named[0].names if is_unique else (name, *place.items())


def resolution(home, match):
    slots = {key: float(v) if isinstance(v, int) else v for key, v in match.slots.items()}
    if match.intent == "HassGetWeather":
        slots.clear()  # the house has one forecast
    area = slots.get("area") if match.intent == "HassVacuumCleanArea" else None
    question = match.response if match.intent in ("HassGetState", "HassRespond") else None
    return match.intent, targets(home, slots), area, frozenset(slots.items()), question


def draw(graph, count):
    rng = random.Random(0)
    texts = {graph.sample(rng, lambda _: FREE_WORDS).text for _ in range(count)}
    return [graph.command(text) for text in sorted(texts)]


def is_a_plural(home, resolutions):
    """Whether these are an entity, and the area in which it is the only one of its kind."""
    entities = [e for e in home.entities if e.names in {r[1] for r in resolutions}]
    if len(entities) != 1 or len({r[0] for r in resolutions}) != 1:
        return False
    (one,) = entities
    kin = [e for e in home.entities if (e.domain, e.area) == (one.domain, one.area)]
    allowed = {one.names, frozenset({("area", one.area)}), frozenset({("area", HERE)})}
    return kin == [one] and {r[1] for r in resolutions} <= allowed


def disagreements(home, graph, agent, count):
    """The intents that were drawn, and the groups of texts that only one side tells apart."""
    resolutions, meanings, intents = defaultdict(dict), defaultdict(dict), set()
    for command in draw(graph, count):
        match = agent.match(command.text)
        assert match, command.text
        intents.add(match.intent)
        if inner := match.slots.get("conversation_command"):
            assert agent.match(inner), command.text
            continue
        resolutions[command.meaning][resolution(home, match)] = command.text
        meanings[resolution(home, match)][command.meaning] = command.text
    merged = [r for r in resolutions.values() if len(r) > 1 and not is_a_plural(home, r)]
    return intents, merged + [texts for texts in meanings.values() if len(texts) > 1]


def typed(expression, intents, lists, rng):
    """A random text that a template matches."""
    if isinstance(expression, TextChunk):
        return expression.text
    if isinstance(expression, RuleReference):
        return typed(intents.expansion_rules[expression.rule_name].expression, intents, lists, rng)
    if isinstance(expression, ListReference):
        listed = lists.get(expression.list_name) or intents.slot_lists[expression.list_name]
        if isinstance(listed, str):
            return listed
        if isinstance(listed, RangeSlotList):
            return str(rng.choice(list(listed.get_numbers())))
        if isinstance(listed, TextSlotList):
            return typed(rng.choice(listed.values).text_in, intents, lists, rng)
        return FREE_WORDS
    items = expression.items
    if isinstance(expression, Alternative):
        items = [rng.choice(items)]
    elif isinstance(expression, Permutation):
        items = rng.sample(items, len(items))
    return "".join(typed(item, intents, lists, rng) for item in items)


def unsaid_templates(home, command, language="en", **more):
    """Home Assistant's, of which the grammar takes no text. `command` is one to be delayed."""
    intents, rng, unsaid = Intents.from_dict(get_intents(language)), random.Random(0), []
    blocks = [data for intent in intents.intents.values() for data in intent.data]
    domains = {domain for data in blocks for domain in data.requires_context.get("domain", ())}
    names = {domain: f"Big {domain.replace('_', ' ')} thing" for domain in domains}
    area, floor = home.areas[0].names[0], home.floors[0].names[0]
    entities = tuple(entity(name, domain, area) for domain, name in names.items())
    graph = graph_of(replace(home, entities=entities), language=language, **more)
    for data in blocks:
        domain = rng.choice(data.requires_context.get("domain", ["light"]))
        lists = {"name": names[domain], "area": area, "floor": floor, "timer_command": command}
        for sentence in data.sentences:
            texts = (typed(sentence.expression, intents, lists, rng) for _ in range(60))
            if not any(graph.command(text) for text in texts):
                unsaid.append(sentence.text)
    return unsaid
