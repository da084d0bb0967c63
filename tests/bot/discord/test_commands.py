"""What is registered with Discord, and how an interaction is answered."""

from dataclasses import replace

import discord
import pytest
from simcord.backend.models import Overwrite
from simcord.enums import ChannelType, OverwriteType
from simcord.interactions import command_leaves

from atelier_bot.conversation.conversation import Conversation
from atelier_core.commands.catalogue import COMMANDS
from atelier_core.errors import RefusalError
from atelier_core.pictures import MAX_PICTURE_BYTES
from tests.support.chat import Picture
from tests.support.discord_chat import DiscordChat


def registered(chat, server=None):
    return {name: definition for (name, _), definition in chat.env.backend.commands.get(server, {}).items()}


def leaves(chat):
    roots = [root for root in registered(chat).values() if root["type"] == 1]
    return {" ".join(path): leaf for root in roots for path, leaf in command_leaves(root)}


def deny(chat, permission, at="art"):
    bits = discord.Permissions(**{permission: True}).value
    overwrite = Overwrite(target_id=chat.env.backend.bot_user.id, type=OverwriteType.MEMBER, allow=0, deny=bits)
    chat.env.backend.set_overwrite(chat.place(at).id, overwrite)


async def test_every_command_is_registered_once_and_within_discords_limits(chat):
    found = leaves(chat)
    assert found.keys() == {command.name for command in COMMANDS}
    for command in COMMANDS:
        leaf = found[command.name]
        assert {option["name"] for option in leaf["options"]} == {option.name for option in command.chat_options()}
        assert len(leaf["options"]) <= 25
        assert all(
            1 <= len(each["description"]) <= 100 and len(each["name"]) <= 32 for each in [leaf, *leaf["options"]]
        )
        required = [option["required"] for option in leaf["options"]]
        assert required == sorted(required, reverse=True)
    assert 2 <= sum(definition["type"] == 3 for definition in registered(chat).values()) <= 5

    chat.adapter.client.dispatch("ready")  # as after every new session
    await chat.env.settle()
    assert [call.method for call in chat.calls].count("PUT") == 1


async def test_options_carry_their_kinds_and_limits(chat):
    options = {(name, each["name"]): each for name, leaf in leaves(chat).items() for each in leaf["options"]}
    assert options["stylize", "photo"].items() >= {"type": 11, "required": True}.items()
    assert options["stylize", "strength"].items() >= {"type": 10, "min_value": 0, "max_value": 2}.items()
    assert [choice["value"] for choice in options["stylize", "quality"]["choices"]] == ["draft", "standard", "best"]
    assert options["edit", "prompt"]["max_length"] == 1000
    assert options["moderate block", "member"]["type"] == 6
    assert ChannelType.FORUM in options["moderate channel", "channel"]["channel_types"]
    assert ChannelType.PUBLIC_THREAD not in options["moderate channel", "channel"]["channel_types"]


async def test_only_those_with_manage_messages_are_offered_the_moderators_group(chat):
    offered = {name: chat.members["home", name].available_commands(chat.place()) for name in ("ann", "mod")}
    assert "moderate pause" in offered["mod"]
    assert "moderate pause" not in offered["ann"]
    assert "style save" in offered["ann"]


async def test_it_needs_no_privileged_intent_and_installs_only_in_servers(chat):
    assert chat.adapter.client.intents == discord.Intents(guilds=True)
    assert not isinstance(chat.adapter.client, discord.AutoShardedClient)
    assert all(each["integration_types"] == each["contexts"] == [0] for each in registered(chat).values())


async def test_a_development_server_alone_gets_the_commands(chat):
    await chat.stop()
    chat.env.backend.commands.clear()
    home = chat.servers["home"].id
    chat.settings = chat.settings.model_copy(update={"discord_development_server": home})
    await chat.start()
    assert "stylize" in registered(chat, home)
    assert not registered(chat)


async def test_a_development_server_that_lacks_the_bot_is_named(chat):
    await chat.stop()
    chat.settings = chat.settings.model_copy(update={"discord_development_server": 1234})
    chat.env.inject_error("PUT", "/applications/*/guilds/*", status=403, code=50001)
    with pytest.raises(RefusalError, match=r"ATELIER_DISCORD_DEVELOPMENT_SERVER.*oauth2/authorize"):
        await chat.start()


async def test_styles_complete_to_at_most_25_with_the_closest_first(chat, monkeypatch):
    async def names(self, origin):
        return ["red night", "night sky", *(f"style {number}" for number in range(40))]

    monkeypatch.setattr(Conversation, "style_names", names)

    async def complete(command, typed):
        start = len(chat.calls)
        await chat.members["home", "ann"].autocomplete(chat.place(), command, "style", typed)
        (call,) = await chat.eventually(lambda _: chat.calls[start:])
        return [choice["value"] for choice in call.json["data"]["choices"]]

    assert len(await complete("stylize", "")) == 25
    assert await complete("style delete", " NIGHT") == ["night sky", "red night"]


async def test_a_request_is_acknowledged_before_its_picture_is_fetched(chat, photo):
    http, seen_by_then = chat.adapter.client.http, []
    download = http.get_from_cdn

    async def watched(url):
        seen_by_then.append(chat.calls[-1].json)
        return await download(url)

    http.get_from_cdn = watched
    await chat.send("stylize", photo=photo)
    assert seen_by_then == [{"type": 5}]


async def test_a_picture_is_kept_once_its_address_has_expired(chat, easel, storage, photo):
    await chat.send("stylize", photo=replace(photo, name="not-a-picture.txt"))
    chat.env.backend.cdn.get = lambda url: None
    assert storage.files.get(easel.claim().job.request.photo) == photo.data
    assert "would not hand over" in (await chat.send("stylize", photo=photo)).text


async def test_an_oversized_attachment_is_refused_in_the_first_response(chat):
    start = len(chat.calls)
    answer = await chat.send("stylize", photo=Picture(bytes(MAX_PICTURE_BYTES + 1)))
    assert "64" in answer.text
    assert answer.handle.ephemeral
    assert [call.json["type"] for call in chat.calls[start:]] == [4]


async def test_a_refusal_after_a_public_deferral_reaches_the_caller_alone(chat):
    start = len(chat.calls)
    answer = await chat.send("stylize", photo=Picture(b"words, not a picture", "secret.png"))
    assert chat.calls[start].json == {"type": 5}
    assert "secret.png" in answer.text
    assert answer.handle.ephemeral
    assert sum("secret" in str(call.json) for call in chat.calls) == 1
    assert await chat.channel() == []


async def test_a_private_request_is_deferred_privately(chat):
    start = len(chat.calls)
    await chat.send("edit", prompt="a smile", private=True)
    assert chat.calls[start].json == {"type": 5, "data": {"flags": 64}}
    assert await chat.channel() == []


@pytest.mark.parametrize(
    ("permission", "named"),
    [("attach_files", "Attach Files"), ("read_message_history", "Read Message History"), ("view_channel", "View")],
)
async def test_a_missing_permission_is_named_before_anything_is_queued(chat, easel, permission, named):
    deny(chat, permission)
    answer = await chat.send("edit", prompt="a smile")
    assert named in answer.text
    assert answer.handle.ephemeral
    assert easel.claim() is None


async def test_the_permission_to_send_fits_the_kind_of_channel(chat):
    chat.add_thread("open", "art")
    chat.add_thread("shut", "other")
    deny(chat, "send_messages", "art")
    deny(chat, "send_messages_in_threads", "other")
    assert "Cancel" in (await chat.send("edit", prompt="a smile", at="open")).buttons
    assert "Cancel" in (await chat.send("edit", prompt="a smile", at="other")).buttons
    assert "Send Messages" in (await chat.send("edit", prompt="a smile", at="art")).text
    assert "Send Messages in Threads" in (await chat.send("edit", prompt="a smile", at="shut")).text


async def test_a_thread_that_would_refuse_the_result_is_refused_at_once(chat, easel):
    chat.add_thread("locked").thread_metadata.locked = True
    chat.env.backend.announce_channel_update(chat.place("locked").id)
    chat.add_thread("secret", type=ChannelType.PRIVATE_THREAD, broadcast=False)
    assert "locked" in (await chat.send("edit", prompt="a smile", at="locked")).text
    assert "mention it here" in (await chat.send("edit", prompt="a smile", at="secret")).text
    assert easel.claim() is None


async def test_reports_are_sent_only_where_they_will_arrive(chat):
    chat.places["home", "forum"] = chat.servers["home"].create_forum_channel("forum")
    chat.add_thread("post", "forum")
    deny(chat, "attach_files", "mods")
    await chat.env.settle()
    assert "takes no messages" in (await chat.send("moderate reports", channel="forum", by="mod")).text
    assert "takes no messages" in (await chat.send("moderate reports", at="post", by="mod")).text
    assert "Attach Files" in (await chat.send("moderate reports", channel="mods", by="mod")).text
    assert "Reports go to: no channel yet" in (await chat.send("moderate show", by="mod")).text
    assert "Reports go to: #art" in (await chat.send("moderate reports", by="mod")).text


async def test_direct_messages_are_served_only_when_turned_on(storage, settings, easel):
    async with DiscordChat(storage, settings) as chat:
        assert not chat.users["ann"].available_commands()
        assert "no requests by direct message" in (await chat.send("edit", prompt="a smile", at="direct")).text
        await chat.stop()
        chat.settings = settings.model_copy(update={"discord_direct_messages": True})
        await chat.start()
        assert "edit" in chat.users["ann"].available_commands()
        assert "moderate pause" not in chat.users["ann"].available_commands()
        await chat.send("edit", prompt="a smile", at="direct")
        easel.finish_all()
        result = await chat.until(lambda seen: seen.pinged, direct="ann")
        assert "Cancel" in (await chat.press(result, "Again")).buttons


async def test_a_hundred_commands_at_once_are_each_acknowledged_and_queued(chat):
    waits = await chat.rush([("edit", {"prompt": "a smile"})] * 100)
    assert len(waits) == 100
    assert sum("in the queue" in seen.text for seen in await chat.channel()) == 100
