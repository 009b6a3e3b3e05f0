from types import SimpleNamespace

from webui.base.plain import plain
from webui.runtime.auth import AuthConfig, AuthCredential, InMemoryCredentialService
from webui.runtime.sessions import Session


def context(user_id):
    return SimpleNamespace(session=Session(id="s", app_name="shop", user_id=user_id))


def key(secret):
    return AuthCredential(auth_type="apiKey", api_key=secret)


async def test_a_credential_is_kept_for_its_user_and_its_config():
    service = InMemoryCredentialService()
    config = AuthConfig(raw_auth_credential=key("raw"), exchanged_auth_credential=key("fresh"))
    await service.save_credential(config, context("ann"))

    same, other = (AuthConfig(raw_auth_credential=key(each)) for each in ("raw", "other"))
    assert (await service.load_credential(same, context("ann"))).api_key == "fresh"
    assert await service.load_credential(same, context("bob")) is None
    assert await service.load_credential(other, context("ann")) is None


def test_a_credential_that_is_stored_or_printed_holds_no_secret():
    config = AuthConfig(raw_auth_credential=key("sk-planted"))
    assert plain(config)["raw_auth_credential"]["auth_type"] == "apiKey"
    assert "sk-planted" not in f"{plain(config)} {config} {config!r}"
