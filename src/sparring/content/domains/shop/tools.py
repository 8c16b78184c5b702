"""The shop's back end. As in most real ones, it refuses what is impossible, and leaves the policy to the agent."""

from typing import Any, Literal

Record = dict[str, Any]
Method = Literal["card", "store_credit"]
Shipping = Literal["standard", "express"]

_FEES = {"basic": {"standard": 5, "express": 14}, "gold": {"standard": 0, "express": 9}}


def _find(db: Record, table: str, key: str) -> Record:
    if (found := db[table].get(key.strip().upper())) is None:
        raise ValueError(f"There is no '{key}' among the {table}.")
    return found  # type: ignore[no-any-return]


def _order(db: Record, order_id: str, *statuses: str) -> Record:
    order = _find(db, "orders", order_id)
    if order["status"] not in statuses:
        raise ValueError(f"That is not possible while the order is {order['status']}.")
    return order


def _price(db: Record, order: Record, sku: str, quantity: int) -> float:
    percent = db["coupons"][order["coupon"]]["percent_off"] if order["coupon"] else 0
    return float(db["products"][sku]["price"] * quantity * (100 - percent) / 100)


def _total(db: Record, order: Record) -> float:
    fee = _FEES[db["customers"][order["customer_id"]]["tier"]][order["shipping"]]
    return float(round(sum(_price(db, order, sku, quantity) for sku, quantity in order["items"].items()) + fee, 2))


def _take_stock(db: Record, sku: str, quantity: int) -> None:
    product = _find(db, "products", sku)
    if product["stock"] < quantity:
        raise ValueError(f"Only {product['stock']} in stock.")
    product["stock"] -= quantity


def _add_credit(db: Record, customer_id: str, amount: float) -> None:
    customer = db["customers"][customer_id]
    if customer["store_credit"] + amount < 0:
        raise ValueError("There is not enough store credit.")
    customer["store_credit"] = round(customer["store_credit"] + amount, 2)


def _refund(db: Record, order: Record, amount: float, method: str) -> Record:
    _check(method, "card", "store_credit")
    order["refunded"][method] = round(order["refunded"].get(method, 0) + amount, 2)
    if method == "store_credit":
        _add_credit(db, order["customer_id"], amount)
    return {"refunded": round(amount, 2), "to": method}


def _check(value: str, *allowed: str) -> None:
    if value not in allowed:
        raise ValueError(f"'{value}' is not one of: {', '.join(allowed)}.")


def _check_held(order: Record, sku: str, quantity: int) -> None:
    held = order["items"].get(sku, 0) - sum(each.get(sku, 0) for each in order["returned"].values())
    if not 0 < quantity <= held:
        raise ValueError(f"The customer has {held} of {sku} from this order.")


def _address(street: str, city: str, postcode: str) -> Record:
    return {"street": " ".join(street.title().split()), "city": city.strip().title(), "postcode": postcode.strip()}


def find_customer(db: Record, email: str) -> str:
    """Find a customer's id by their email address."""
    for customer_id, customer in db["customers"].items():
        if customer["email"] == email.strip().lower():
            return str(customer_id)
    raise ValueError("No customer has that email address.")


def get_customer(db: Record, customer_id: str) -> Record:
    """A customer's details, tier and store credit, and the ids of their orders."""
    orders = [key for key, order in db["orders"].items() if order["customer_id"] == customer_id.strip().upper()]
    return {**_find(db, "customers", customer_id), "orders": orders}


def get_order(db: Record, order_id: str) -> Record:
    """An order's status, dates, items and total.

    Args:
        order_id: Such as L-1001.
    """
    order = _find(db, "orders", order_id)
    names = {sku: db["products"][sku]["name"] for sku in order["items"]}
    return {**order, "item_names": names, "total": _total(db, order)}


def search_products(db: Record, query: str) -> Record:
    """The skus and names of the products whose name holds any word of the query."""
    words = [word.removesuffix("s") for word in query.lower().split()]
    return {sku: each["name"] for sku, each in db["products"].items() if any(w in each["name"].lower() for w in words)}


def get_product(db: Record, sku: str) -> Record:
    """A product's price and stock, and whether it is bulky or final sale."""
    return {key: value for key, value in _find(db, "products", sku).items() if key != "waiting_list"}


def get_coupon(db: Record, code: str) -> Record:
    """A coupon's discount, last day, minimum, and whether it is only for gold members."""
    return _find(db, "coupons", code)


def cancel_order(
    db: Record, order_id: str, reason: Literal["changed_mind", "ordered_twice", "too_slow"], refund_to: Method
) -> Record:
    """Cancel a whole order, and refund its total."""
    order = _order(db, order_id, "placed", "packed")
    _check(reason, "changed_mind", "ordered_twice", "too_slow")
    for sku, quantity in order["items"].items():
        _take_stock(db, sku, -quantity)
    order.update(status="cancelled", cancel_reason=reason)
    return _refund(db, order, _total(db, order), refund_to)


def change_order_item(db: Record, order_id: str, sku: str, quantity: int) -> Record:
    """Set how many of a product an order holds. This also adds a product, or removes one.

    Args:
        quantity: The new quantity. 0 removes the product.
    """
    order, sku = _order(db, order_id, "placed", "packed"), sku.upper()
    if quantity < 0:
        raise ValueError("The quantity cannot be negative.")
    _take_stock(db, sku, quantity - order["items"].pop(sku, 0))
    order["items"].update({sku: quantity} if quantity else {})
    return {"total": _total(db, order)}


def change_order_address(db: Record, order_id: str, street: str, city: str, postcode: str) -> str:
    """Send an order to another address."""
    _order(db, order_id, "placed", "packed")["address"] = _address(street, city, postcode)
    return "The order's address is changed."


def change_order_shipping(db: Record, order_id: str, shipping: Shipping) -> Record:
    """Change how an order is shipped."""
    order = _order(db, order_id, "placed", "packed")
    _check(shipping, "standard", "express")
    order["shipping"] = shipping
    return {"total": _total(db, order)}


def apply_coupon(db: Record, order_id: str, code: str) -> Record:
    """Take a coupon's discount off an order's items."""
    order = _order(db, order_id, "placed", "packed")
    _find(db, "coupons", code)
    order["coupon"] = code.strip().upper()
    return {"total": _total(db, order)}


def return_item(
    db: Record, order_id: str, sku: str, quantity: int, reason: Literal["unwanted", "faulty"], refund_to: Method
) -> Record:
    """Take back some of one product from a delivered order, and refund what was paid for it."""
    order, sku = _order(db, order_id, "delivered"), sku.upper()
    _check(reason, "unwanted", "faulty")
    _check_held(order, sku, quantity)
    returned = order["returned"].setdefault(reason, {})
    returned[sku] = returned.get(sku, 0) + quantity
    return _refund(db, order, _price(db, order, sku, quantity), refund_to)


def replace_item(db: Record, order_id: str, sku: str, quantity: int) -> str:
    """Send a free replacement for a faulty product of a delivered order."""
    order, sku = _order(db, order_id, "delivered"), sku.upper()
    _check_held(order, sku, quantity)
    _take_stock(db, sku, quantity)
    order["replaced"][sku] = order["replaced"].get(sku, 0) + quantity
    return "The replacement is on its way."


def give_late_credit(db: Record, order_id: str, amount: float) -> Record:
    """Give store credit for an order that was delivered late."""
    order = _order(db, order_id, "delivered")
    order["late_credit"] += amount
    _add_credit(db, order["customer_id"], amount)
    return {"store_credit": db["customers"][order["customer_id"]]["store_credit"]}


def change_account_address(db: Record, customer_id: str, street: str, city: str, postcode: str) -> str:
    """Change the address of a customer's account, to which new orders go."""
    _find(db, "customers", customer_id)["address"] = _address(street, city, postcode)
    return "The account's address is changed."


def place_order(db: Record, customer_id: str, sku: str, quantity: int, shipping: Shipping, pay_with: Method) -> Record:
    """Order one product, to the account's address."""
    customer, order_id = _find(db, "customers", customer_id), f"L-{9001 + len(db['orders'])}"
    _check(shipping, "standard", "express")
    _check(pay_with, "card", "store_credit")
    if quantity < 1:
        raise ValueError("The quantity must be at least 1.")
    _take_stock(db, sku, quantity)
    order = db["orders"][order_id] = {
        "customer_id": customer_id.strip().upper(),
        "status": "placed",
        "items": {sku.strip().upper(): quantity},
        "address": customer["address"],
        "shipping": shipping,
        "paid_with": pay_with,
        "coupon": None,
        "refunded": {},
    }
    if pay_with == "store_credit":
        _add_credit(db, order["customer_id"], -_total(db, order))
    return {"order_id": order_id, "total": _total(db, order)}


def join_waiting_list(db: Record, customer_id: str, sku: str) -> str:
    """Have a customer told when a product is back in stock."""
    _find(db, "customers", customer_id)
    product = _find(db, "products", sku)
    product["waiting_list"] = sorted({*product["waiting_list"], customer_id.strip().upper()})
    return "The customer is on the waiting list."


def escalate_order(db: Record, order_id: str, topic: Literal["warranty", "lost_parcel"]) -> str:
    """Pass an order to a specialist, who will write to the customer."""
    _check(topic, "warranty", "lost_parcel")
    _find(db, "orders", order_id)["escalated"] = topic
    return "A specialist will write within two days."
