from typing import Any

from rest_framework import serializers, viewsets

from webapp.accounts.models import User
from webapp.accounts.users import save_user


class UserSerializer(serializers.ModelSerializer):
    password = serializers.CharField(write_only=True, trim_whitespace=False)
    # Declared, because a form post would read a missing checkbox as false.
    is_active = serializers.BooleanField(default=True)

    class Meta:
        model = User
        fields = ["id", "username", "role", "is_active", "password", "last_login"]
        read_only_fields = ["last_login"]

    def create(self, validated_data: dict[str, Any]) -> User:
        return self.update(User(), validated_data)

    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        password = validated_data.pop("password", "")
        for name, value in validated_data.items():
            setattr(instance, name, value)
        return save_user(instance, password)


class UserViewSet(viewsets.ModelViewSet):
    """Accounts. One that is no longer needed is made inactive, so that its labels keep their author."""

    queryset = User.objects.all()
    serializer_class = UserSerializer
    http_method_names = ["get", "post", "patch", "head", "options"]
