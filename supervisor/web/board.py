"""The board."""

from fastapi import APIRouter

router = APIRouter()
