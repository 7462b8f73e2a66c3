import html
import http.client
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import trustme
from sqlalchemy import select

from burnnode.console.attempts import AT_ONCE, PER_ADDRESS, PER_USERNAME, WINDOW_SECONDS, Attempts
from burnnode.console.server import PAGES
from burnnode.store.account_tables import Account, SignIn
from burnnode.store.tables import AuditEvent
from tests.support.console import PASSWORD, Client, analyzed, bare_console, console_node
from tests.support.moody import picture
from tests.support.node import burnnode
from tests.support.waiting import wait_until

OPEN = {"/sign-in", "/sign-out", "/first-run", "/healthz", "/metrics"}
PRIVATE = [
    (method, re.sub(r"\{\w+\}", "1", route.path.replace("{size}", "photo")))
    for module in PAGES
    for route in module.router.routes
    for method in route.methods
    if route.path not in OPEN
]


def accounts(site, *arguments, password=PASSWORD):
    typed = f"{password}\n{password}\n"
    # Without a terminal of its own, the prompt reads standard input.
    return burnnode("accounts", *arguments, "--config", site.config, input=typed, start_new_session=True)


@pytest.mark.parametrize(("method", "path"), PRIVATE)
def test_nothing_is_served_without_sign_in(stranger, method, path):
    response = stranger.request(method, path, allow_redirects=False)
    if method == "GET":
        assert (response.status_code, response.content) == (303, b"")
        assert response.headers["Location"].startswith("/sign-in")
    else:
        assert response.status_code == 401


@pytest.mark.parametrize("path", [path for method, path in PRIVATE if method == "POST"])
def test_form_without_its_token_is_refused(reviewer, path):
    assert reviewer.post(path, data={"csrf": "stale"}).status_code == 403
    assert reviewer.post(path).status_code == 403


@pytest.mark.parametrize("path", ["/sign-in", "/sign-out"])
def test_form_from_another_site_is_refused(stranger, path):
    fields = {"username": "reviewer", "password": PASSWORD}
    assert stranger.post(path, data=fields, headers={"Origin": "http://other.test"}).status_code == 403


def test_each_role_reaches_only_its_own_routes(tmp_path):
    def refused():
        answers = {it: client.request(*it, headers={"X-CSRF-Token": client.csrf}) for it in PRIVATE}
        return {" ".join(it) for it, answer in answers.items() if "needs the role" in answer.text}

    def become(role):
        with store.writing() as session:
            session.scalar(select(Account)).role = role

    with bare_console(tmp_path) as (client, token, store):
        client.submit("/first-run", token=token, username="first", full_name="First", password=PASSWORD)
        assert refused() == set()
        become("reviewer")
        assert refused() == {"GET /measurements.csv", "GET /accounts", "POST /accounts", "POST /accounts/1"}
        become("uploader")
        allowed = {" ".join(it) for it in PRIVATE} - refused()
    writes = {it.removeprefix("POST ") for it in allowed if it.startswith("POST") and "/add-photos" not in it}
    assert writes == {"/account", "/upload", "/studies/1/assign"}
    assert not [it for it in allowed if it.endswith((".dcm", ".csv", ".pdf", "/review", "/chart"))]


def test_uploader_sees_a_result_but_no_way_to_sign_or_download_it(site, reviewer, stranger):
    case = analyzed(site, picture())
    fields = {"username": "camera", "full_name": "Ward Camera", "password": PASSWORD, "role": "uploader"}
    assert [reviewer.submit("/accounts", **fields).status_code for _ in range(2)] == [200, 422]
    assert reviewer.submit("/accounts/1", role="uploader").status_code == 422  # their own
    stranger.sign_in("camera")

    offered = re.findall(r'(?:href|src|action)="(/[^"]*)"', stranger.settled_page(case.study))
    assert 403 not in {stranger.get(path).status_code for path in offered}
    seg = re.search(r'href="(/files/\d+)" download>seg', reviewer.settled_page(case.study))[1]
    assert (stranger.get(seg).status_code, stranger.sign_off(case).status_code) == (403, 403)

    assert accounts(site, "role", "camera", "Reviewer").returncode == 0
    assert stranger.sign_off(case).ok


def test_unknown_host_name_is_refused(reviewer):
    assert reviewer.get("/", headers={"Host": "other.test"}).status_code == 400
    assert reviewer.get("/sign-in", headers={"Host": "localhost:8112"}).ok


def test_first_run_link_works_once(site, stranger):
    fields = {"username": "second", "full_name": "Second", "password": PASSWORD}
    assert stranger.submit("/first-run", token=site.token, **fields).status_code == 403


def test_first_run_link_of_a_node_signs_nobody_in(tmp_path):
    with bare_console(tmp_path) as (client, token, _):
        assert "Make the first account" in client.get(f"/first-run?token={token}").text
        assert "There is no account yet" in client.get("/").text


def test_sign_in_returns_only_to_a_page_of_the_console(site, stranger):
    assert stranger.sign_in(then="/upload").url == f"{site.home}/upload"
    fields = {"username": "reviewer", "password": PASSWORD, "then": "//other.test"}
    assert stranger.post("/sign-in", data=fields, allow_redirects=False).headers["Location"] == "/"


def test_sign_in_returns_to_the_same_frame_but_carries_no_search(site, stranger):
    assert "Testperson" not in stranger.get("/?q=Testperson").url
    form = stranger.get("/studies/1?image=2&frame=3").text
    then = html.unescape(re.search(r'name="then" value="(.*?)"', form)[1])
    assert stranger.sign_in(then=then).url == f"{site.home}/studies/1?image=2&frame=3"


def test_signing_out_ends_the_session_on_the_node(stranger):
    stranger.sign_in()
    cookies = stranger.cookies.get_dict()
    stranger.submit("/sign-out")
    assert stranger.get("/", cookies=cookies, allow_redirects=False).status_code == 303


def test_signing_out_in_the_first_tab_ends_the_sign_ins_of_both(stranger):
    stranger.sign_in()
    first_form, first_cookies = stranger.csrf, stranger.cookies.get_dict()
    stranger.sign_in()
    second_cookies = stranger.cookies.get_dict()
    for _ in ("first tab", "second tab"):
        assert stranger.submit("/sign-out", csrf=first_form).url.endswith("/sign-in")
        for cookies in (first_cookies, second_cookies):
            assert stranger.get("/", cookies=cookies, allow_redirects=False).status_code == 303


def test_many_sign_ins_at_once_take_the_memory_of_a_few(tmp_path):
    with bare_console(tmp_path) as (client, _, _), ThreadPoolExecutor(12) as threads:

        def sign_in(name):
            with Client(client.home) as stranger:
                return stranger.sign_in(name).status_code

        def all_answered():
            resident.append(psutil.Process().memory_info().rss)
            return all(answer.done() for answer in answers)

        sign_in("first")
        resident = [psutil.Process().memory_info().rss]
        answers = [threads.submit(sign_in, f"name-{number}") for number in range(12)]
        wait_until(all_answered)
    assert [answer.result() for answer in answers] == [401] * 12
    assert max(resident) - resident[0] < (AT_ONCE + 1) * 64 << 20


def test_account_from_its_start_to_its_lock_and_its_end(site, stranger):
    assert accounts(site, "add", "Nurse", "--name", "Test Nurse").returncode == 0
    assert "Test Nurse" in stranger.sign_in(" NURSE ").text
    changed = stranger.submit("/account", current=PASSWORD, password="some other words")
    assert "Your password is changed" in changed.text

    assert accounts(site, "password", "nurse").returncode == 0
    assert stranger.get("/").url.endswith("/sign-in")
    assert stranger.sign_in("nurse").ok

    with Client(site.home) as guesser:
        guesses = [guesser.sign_in("nurse", "wrong").status_code for _ in range(PER_USERNAME)]
        assert guesses == [401] * PER_USERNAME
        assert guesser.sign_in("nurse").status_code == 429

    assert accounts(site, "remove", "nurse").returncode == 0
    assert stranger.get("/").url.endswith("/sign-in")


def test_attempts_are_limited_by_address_and_only_for_a_while():
    now = 0
    attempts = Attempts(lambda: now)
    assert all(attempts.allow(f"name-{number}", "ward") for number in range(PER_ADDRESS))
    assert not attempts.allow("another", "ward")
    assert attempts.allow("another", "theatre")
    now = WINDOW_SECONDS
    assert attempts.allow("another", "ward")


def test_markup_in_a_name_stays_text(site, reviewer):
    markup = '"><em>bold'
    case = analyzed(site, picture(), PatientName=markup, StudyDescription=markup, BodyPartExamined="HAND")
    study = f"/studies/{case.study}"
    assert reviewer.sign_off(case, comment=f"</textarea>{markup}").ok
    for path in ("/", f"/?q={markup}", study, f"{study}/healing", f"/revisions/{case.revision}/review"):
        response = reviewer.get(path)
        assert "&#34;&gt;&lt;em&gt;" in response.text
        assert "<em>" not in response.text
        assert "script-src 'self'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"


def test_views_downloads_and_sign_offs_are_in_the_audit_trail(site, reviewer):
    case = analyzed(site, picture())
    for path in (
        f"/images/{case.image}/photo.jpg",
        f"/studies/{case.study}",
        f"/images/{case.image}/source.dcm",
    ):
        assert reviewer.get(path).ok
    reviewer.sign_off(case)
    with site.store() as store, store.reading() as session:
        events = select(AuditEvent).filter_by(actor="reviewer@127.0.0.1").order_by(AuditEvent.id)
        actions = session.scalars(events.filter_by(study_uid=case.source.StudyInstanceUID))
        assert [event.action for event in actions] == ["viewed", "downloaded", "signed off"]
        assert session.scalar(events.filter_by(action="signed in"))


@pytest.mark.parametrize(("path", "megabytes"), [("/upload", 200), ("/sign-in", 0.1)])
def test_oversized_form_is_refused_before_it_is_read(site, path, megabytes):
    with closing(http.client.HTTPConnection(site.home.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, headers={"Content-Length": str(int(megabytes * 10**6) + 1)})
        response = connection.getresponse()
        assert response.status == 413
        assert f"{megabytes} MB" in response.read().decode()


def test_monitors_learn_counts_and_nothing_of_patients(site, stranger):
    case = analyzed(site, picture())
    assert stranger.get("/healthz").json() == {"database": True, "disk": True, "listener": True}
    metrics = stranger.get("/metrics").text
    assert re.search(r'burnnode_deliveries\{destination="pacs",status="delivered"\} [1-9]', metrics)
    assert 'burnnode_oldest_waiting_seconds{job="analysis"} 0' in metrics
    assert case.source.PatientID not in metrics


def test_health_fails_without_a_listener_or_disk_space(tmp_path):
    with bare_console(tmp_path, listening=False, min_free_mb=10**12) as (client, _, _):
        response = client.get("/healthz")
    assert response.status_code == 503
    assert response.json() == {"database": True, "disk": False, "listener": False}


def test_sign_in_over_tls_is_kept_secret_and_runs_out(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    with bare_console(tmp_path, certificate=tmp_path / "own.pem") as (client, token, store):
        client.verify = str(tmp_path / "ca.pem")
        fields = {"token": token, "username": "first", "full_name": "First"}
        assert "12 to" in client.submit("/first-run", password="short", **fields).text
        assert client.submit("/first-run", password=PASSWORD, **fields).url == f"{client.home}/"
        [cookie] = client.cookies
        assert cookie.secure
        assert cookie.has_nonstandard_attr("HttpOnly")
        with store.writing() as session:
            assert session.scalar(select(Account)).password_hash.startswith("$argon2id$")
            sign_in = session.scalar(select(SignIn))
            assert sign_in.token_digest != cookie.value
            sign_in.expires_at = sign_in.created_at
        assert client.get("/").url.endswith("/sign-in")


def test_taken_console_port_does_not_stop_the_node(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        console_node(tmp_path, console={"port": taken.getsockname()[1]}) as node,
    ):
        assert "choose another console.host or console.port" in node.log
        analyzed(node, picture(), states=["analyzed"])
