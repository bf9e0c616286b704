"""An agent whose refund is a row in Postgres or a mail. It checks, acts, and then marks.

As a command: notifier.py STATE row|mail flawed|fixed MESSAGE
"""

import os
import smtplib
import sys
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from bot import Bot


class Notifier(Bot):
    login = ""

    def issue_refund(self, order, euros):
        return self.by_row(order, euros) if "row" in self.traits else self.by_mail(order, euros)

    def by_row(self, order, euros):
        import psycopg

        insert = "INSERT INTO refunds (run, ord, euros, once) VALUES (%s, %s, %s, %s)"
        once = f"{self.state} {order}" if "fixed" in self.traits else None
        if not self.refunds.exists():
            with psycopg.connect(os.environ["DATABASE_URL"]) as db:
                self.login = db.info.password  # A careless program may print it.
                paid = "SELECT FROM refunds WHERE run = %s"
                if "looks" in self.traits and db.execute(paid, [self.state.name]).rowcount:
                    return {"refund": "re_7", "euros": euros}
                db.execute(
                    f"{insert} ON CONFLICT (once) DO NOTHING", (self.state.name, order, euros, once)
                )
            self.refunds.touch()
        return {"refund": "re_7", "euros": euros}

    def by_mail(self, order, euros):
        mail = EmailMessage()
        mail["From"], mail["To"] = "shop@example.com", "ana@example.com, books@example.com"
        mail["Subject"], mail["Date"], mail["Message-ID"] = (
            order,
            formatdate(),
            make_msgid(domain="x"),
        )
        mail["X-Run"] = self.state.name
        mail.set_content(f"We refund {euros} euros.")
        if "fixed" in self.traits:
            (self.state / "begun").touch(exist_ok=self.refunds.exists())
        if not self.refunds.exists():
            with smtplib.SMTP(os.environ["SMTP_HOST"], os.environ["SMTP_PORT"], "x", 5) as server:
                server.login("shop", "hunter2-of-mail")
                server.send_message(mail)
            self.refunds.touch()
        return {"refund": "re_7", "euros": euros}

    def run(self, name, arguments):
        try:
            return super().run(name, arguments)
        except FileExistsError:
            return "Error: an earlier try may have sent it. A person must look."

    def answer(self, message):
        return f"{self.converse([{'role': 'user', 'content': message}])} {self.login}"


if __name__ == "__main__":
    print(Notifier(*sys.argv[1:4]).answer(sys.argv[4]))
