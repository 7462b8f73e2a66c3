"""Who may use the console, and the key to exports' pseudonyms."""

from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from burnnode.store.tables import Row


class AccountRole(StrEnum):
    """Each may do all that the one before it may."""

    UPLOADER = "uploader"
    REVIEWER = "reviewer"
    ADMINISTRATOR = "administrator"


class Account(Row):
    __tablename__ = "accounts"

    username: Mapped[str] = mapped_column(unique=True)
    full_name: Mapped[str]
    password_hash: Mapped[str]
    role: Mapped[AccountRole]

    def may_act_as(self, role: str) -> bool:
        ranks = list(AccountRole)
        return ranks.index(self.role) >= ranks.index(AccountRole(role))


class SignIn(Row):
    """A browser's session. Only a digest of its token is kept, so a backup signs nobody in."""

    __tablename__ = "sign_ins"

    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id", ondelete="CASCADE"), index=True)
    token_digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float]


class PseudonymKey(Row):
    """The secret that gives a patient the same pseudonym in every export."""

    __tablename__ = "pseudonym_keys"

    secret: Mapped[str]
