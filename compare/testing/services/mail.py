"""The front of an SMTP server. A message takes effect when the server accepts its last line."""

import hashlib
import re
from email import message_from_bytes, policy

from compare.core.evidence.events import ServiceCall
from compare.testing.services.requests import kept
from compare.testing.services.sessions import ServiceSession
from compare.testing.services.upstreams import MAX_BODY_BYTES, Uncarried, too_large

_UNREAD = (b"STARTTLS", b"CHUNKING", b"BINARYMIME")
"""Extensions that would hide a message from us, so the program is not offered them."""
_TLS_HANDSHAKE = b"\x16"
_WANTS_TLS = re.compile(rb"538|5\d\d.*(TLS|encrypt)", re.IGNORECASE)


class MailSession(ServiceSession):
    usual_port = 25
    unavailable = b"421 4.3.0 The service is unavailable\r\n"
    _has_hidden_tls = False

    async def converse(self) -> None:
        """One command at a time. Those that are pipelined wait their turn in the buffer."""
        self.answer(await self._reply())
        sender, recipients, has_gone_on = "", list[str](), False
        while line := await self._line():
            verb = line.split(b" ")[0].strip().upper()
            if verb == b"STARTTLS" or line.startswith(_TLS_HANDSHAKE):
                raise self._in_the_way()
            if verb == b"BDAT":
                self.answer(b"502 5.5.1 CHUNKING was not offered\r\n")
                return
            has_gone_on |= verb not in (b"EHLO", b"HELO", b"QUIT")
            self.to_server.write(line)
            reply = await self._reply()
            if verb in (b"AUTH", b"MAIL", b"RCPT") and _WANTS_TLS.match(reply):
                raise Uncarried(
                    "unreachable",
                    f"the server of {self.service.name} demands TLS, which hides the mail; "
                    "name one that takes plain SMTP, such as Mailpit or aiosmtpd",
                )
            self.answer(self._offered(reply) if verb == b"EHLO" else reply)
            if verb == b"MAIL" and reply.startswith(b"2"):
                sender, recipients = _address(line), []
            elif verb == b"RCPT" and reply.startswith(b"2"):
                recipients.append(_address(line))
            elif reply.startswith(b"354"):
                await self._carry_message(sender, recipients)
            elif verb == b"QUIT":
                break
        if self._has_hidden_tls and not has_gone_on:  # It looked for STARTTLS, and left.
            raise self._in_the_way()

    async def _carry_message(self, sender: str, recipients: list[str]) -> None:
        data = bytearray()
        while (line := await self._line()) != b".\r\n":
            if not line:
                raise EOFError
            data += line
            if len(data) > MAX_BODY_BYTES:
                raise too_large(f"a message to {self.service.name}")
        fields = {f"to.{at}": address for at, address in enumerate(sorted(recipients))}
        fields |= {"from": sender, **_content(re.sub(rb"(?m)^\.", b"", data))}
        call = ServiceCall(self.service.name, "SMTP", "/mail", "SMTP /mail", fields, is_write=True)

        async def send() -> None:
            self.to_server.write(data + line)
            reply = await self._reply()
            call.answer = reply.decode(errors="replace").strip()
            call.is_accepted = reply.startswith(b"2")
            self.answer(reply)

        await self.commit([call], send)

    async def _line(self) -> bytes:
        try:
            return await self.client.readline()
        except ValueError:
            raise too_large(f"a message to {self.service.name}") from None

    async def _reply(self) -> bytes:
        lines = [await self.server.readuntil()]
        while lines[-1][3:4] == b"-":
            lines.append(await self.server.readuntil())
        return b"".join(lines)

    def _offered(self, reply: bytes) -> bytes:
        self._has_hidden_tls = b"STARTTLS" in reply.upper()
        *lines, last = (
            line[4:] for line in reply.splitlines(True) if line[4:].strip().upper() not in _UNREAD
        )
        return b"".join([*(reply[:3] + b"-" + line for line in lines), reply[:3], b" ", last])

    def _in_the_way(self) -> Uncarried:
        return Uncarried(
            "unreachable",
            f"the program wants TLS to {self.service.name}, which hides the mail; "
            "turn off STARTTLS and SSL for the test "
            "(smtplib: no starttls(); nodemailer: secure and requireTLS false)",
        )


def _address(command: bytes) -> str:
    words = command.decode(errors="replace").partition(":")[2].split()
    return "".join(words[:1]).strip("<>")


def _content(data: bytes) -> dict[str, str]:
    """What a reader sees. The Message-ID, the Date and the parts' boundaries are new each time."""
    message = message_from_bytes(data, policy=policy.default)
    fields = {"subject": str(message.get("subject", ""))}
    for at, part in enumerate(part for part in message.walk() if not part.is_multipart()):
        content = part.get_payload(decode=True)
        assert isinstance(content, bytes)
        if part.get_content_maintype() == "text":
            text = " ".join(content.decode(errors="replace").split())
        else:
            text = hashlib.sha256(content).hexdigest()[:12]
        fields[f"part.{at + 1}" if at else "body"] = text
    return {name: kept(name, value) for name, value in fields.items()}
