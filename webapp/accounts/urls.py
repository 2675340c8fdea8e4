from django.contrib.auth.views import LogoutView
from django.urls import path

from webapp.accounts import views
from webapp.accounts.access import public

urlpatterns = [
    path("accounts/", views.account, name="account"),
    path("accounts/login/", public(views.SignIn.as_view()), name="login"),
    path("accounts/logout/", public(LogoutView.as_view()), name="logout"),
    path("accounts/display/", views.set_display, name="set-display"),
    path("accounts/password/", views.change_password, name="change-password"),
    path("accounts/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("admin/", views.user_list, name="users"),
    path("admin/tokens/", views.token_list, name="tokens"),
    path("admin/users/new/", views.edit_user, name="add-user"),
    path("admin/users/<int:pk>/", views.edit_user, name="edit-user"),
]
