"""Named accounts, and the sign-ins that a password earns."""

import hashlib
import re
import secrets
import time
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from argon2.profiles import RFC_9106_LOW_MEMORY
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from burnnode.store.account_tables import Account, AccountRole, SignIn
from burnnode.store.tables import AuditEvent

MIN_PASSWORD, MAX_PASSWORD = 12, 256
SIGN_IN_SECONDS = 12 * 3600  # a shift

_hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)


class AccountError(Exception):
    """The message says what to type instead."""


def new_account(username: str, full_name: str, password: str, role: AccountRole) -> Account:
    username, full_name = usual_spelling(username), " ".join(full_name.split())
    if not re.fullmatch(r"[\w.@-]{1,64}", username):
        raise AccountError("a username has up to 64 letters, digits, dots and hyphens, and no spaces")
    # It becomes a DICOM person name, in which these characters have a meaning.
    if not 0 < len(full_name.encode()) <= 64 or not full_name.isprintable() or set(full_name) & set("\\^="):
        raise AccountError("give the name that reports will state: up to 64 characters, without \\ ^ or =")
    return Account(username=username, full_name=full_name, password_hash=hash_password(password), role=role)


def add_account(session: Session, account: Account, actor: str) -> None:
    if find_account(session, account.username):
        raise AccountError(
            f"{account.username} already has an account; `burnnode accounts password` resets it"
        )
    session.add(account)
    session.add(AuditEvent(action="account added", actor=actor, detail=account.username))


def set_role(session: Session, account: Account, role: AccountRole, actor: str) -> None:
    """It holds from the account's next request."""
    if account.role != role:
        account.role = role
        session.add(AuditEvent(action="role changed", actor=actor, detail=f"{account.username}: {role}"))


def remove_account(session: Session, account: Account, actor: str) -> None:
    session.delete(account)
    session.add(AuditEvent(action="account removed", actor=actor, detail=account.username))


def usual_spelling(username: str) -> str:
    return unicodedata.normalize("NFKC", username).strip().casefold()


def find_account(session: Session, username: str) -> Account | None:
    return session.scalar(select(Account).filter_by(username=usual_spelling(username)))


def has_accounts(session: Session) -> bool:
    return session.scalar(select(Account.id).limit(1)) is not None


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise AccountError(f"a password has {MIN_PASSWORD} to {MAX_PASSWORD} characters; a few words do well")
    return _hasher.hash(unicodedata.normalize("NFKC", password))


def knows_password(account: Account | None, password: str) -> bool:
    """Takes as long without an account, so the time does not tell which names exist."""
    known = account.password_hash if account else _nobodys_hash()
    try:
        return _hasher.verify(known, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False


def replace_password(session: Session, account_id: int, password_hash: str) -> None:
    """Also signs the account out everywhere."""
    session.get_one(Account, account_id).password_hash = password_hash
    session.execute(delete(SignIn).filter_by(account_id=account_id))


def sign_in(session: Session, account_id: int) -> str:
    """Gives the token for the browser's cookie."""
    token, now = secrets.token_urlsafe(32), time.time()
    session.execute(delete(SignIn).where(SignIn.expires_at < now))
    session.add(SignIn(account_id=account_id, token_digest=_digest(token), expires_at=now + SIGN_IN_SECONDS))
    return token


def sign_out(session: Session, token: str) -> None:
    session.execute(delete(SignIn).filter_by(token_digest=_digest(token)))


def signed_in(session: Session, token: str) -> Account | None:
    valid = (SignIn.token_digest == _digest(token)) & (SignIn.expires_at > time.time())
    return session.scalar(select(Account).join(SignIn).where(valid))


def csrf_token(token: str) -> str:
    return _digest(f"csrf {token}")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@cache
def _nobodys_hash() -> str:
    return _hasher.hash(secrets.token_bytes())
