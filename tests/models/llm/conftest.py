import pytest

from tests.models.llm.chat_server import ChatServer


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server
