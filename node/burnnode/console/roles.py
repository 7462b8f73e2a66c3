"""Which role each route needs. One that is not listed here needs a reviewer."""

from fastapi import HTTPException, Request

from burnnode.store.account_tables import AccountRole

_NEEDED = {
    AccountRole.UPLOADER: (
        *("GET /account", "POST /account", "GET /upload", "POST /upload", "POST /studies/{study_id}/assign"),
        *("GET /add-photos", "POST /add-photos", "POST /add-photos/preview"),
        *("POST /add-photos/search", "POST /add-photos/check"),
        *(
            "GET /",
            "GET /studies/{study_id}",
            "GET /studies/{study_id}/healing",
            "GET /patients/{patient_id}",
        ),
        *("GET /images/{image_id}/{size}.jpg", "GET /revisions/{revision_id}/mask.png"),
        "GET /files/{file_id}",  # for the pictures among them; the route asks more for a download
    ),
    AccountRole.ADMINISTRATOR: (
        "GET /measurements.csv",
        *("GET /accounts", "POST /accounts", "POST /accounts/{account_id}"),
    ),
}
_BY_ROUTE = {route: role for role, routes in _NEEDED.items() for route in routes}


def check_route(request: Request) -> None:
    """Nobody is signed in only where `guards` lets everybody pass."""
    if request.state.account:
        route = f"{request.method} {request.scope['route'].path}"
        require(request, _BY_ROUTE.get(route, AccountRole.REVIEWER))


def require(request: Request, role: AccountRole) -> None:
    if not (account := request.state.account).may_act_as(role):
        raise HTTPException(
            403, f"That needs the role {role}, and yours is {account.role}. An administrator can change it."
        )
