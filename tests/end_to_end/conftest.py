import pytest

from tests.end_to_end.house import LAST_RESULT, open_house


@pytest.fixture(scope="module", params=["hass", "hass-tests"], ids=["newest", "oldest"])
def _house(request, tmp_path_factory):
    with open_house(tmp_path_factory.mktemp("house"), request.param) as house:
        yield house


@pytest.fixture
def house(_house):
    """With every light off and the garage door shut."""
    hass = _house.hass
    for satellite in (_house.kitchen, _house.bedroom):
        if satellite.process.poll() is not None:  # left so by a test that failed
            satellite.start()
    _house.wait_until_ready()
    hass.call("light.turn_off", entity_id="all")
    hass.call("cover.close_cover", entity_id="cover.garage_door")
    logged = len(hass.log)
    yield _house
    print(hass.log[logged:], hass.entity(LAST_RESULT))
