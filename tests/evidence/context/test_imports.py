"""In each language, a type, a helper and a test are found in other files."""

import pytest

SCRIPT_TEST = """
    describe("cart", () => {
      it("adds the tax", () => {
        expect(total(new Item(100))).toBe(119);
      });
    });
"""
PROJECTS = {
    "src/cart.js": {
        "package.json": "",
        "src/cart.js": """
            import { Item } from "./goods/index.js";
            import { roundCents } from "../lib/money";
            export function total(item = new Item()) {}
        """,
        "src/goods/index.js": 'export * from "./item";',
        "src/goods/item.js": "export class Item {\n  constructor(cents) { this.c = cents; }\n}",
        "lib/money.js": "export const roundCents = (amount) => Math.round(amount);",
        "test/cart.test.js": SCRIPT_TEST,
    },
    "src/cart.tsx": {
        "package.json": "",
        "src/cart.tsx": """
            import type { Item } from "@/goods/item";
            import { roundCents } from "./money";
            export function total(item: Item): number {}
        """,
        "src/goods/item.ts": "export interface Item {\n  cents: number;\n}",
        "src/money.ts": "export function roundCents(amount: number) {\n  return amount;\n}",
        "src/cart.spec.ts": SCRIPT_TEST,
    },
    "cart/cart.go": {
        "go.mod": "",
        "cart/cart.go": """
            package cart
            import "example.com/shop/money"
            // Total is the price, rounded to cents.
            func total(item Item) int {}
        """,
        "cart/item.go": "package cart\ntype Item struct {\n\tcents int\n}\n",
        "money/round.go": "package money\nfunc RoundCents(amount int) int {\n\treturn amount\n}\n",
        "cart/cart_test.go": """
            package cart
            func TestTotal(t *testing.T) {
                if total(Item{100}) != 119 { t.Fatal("no tax") }
            }
        """,
    },
    "src/cart.rs": {
        "Cargo.toml": "",
        "src/cart.rs": """
            use crate::goods::Item;
            use super::money::{roundCents};
            pub fn total(item: &Item) -> u32 { todo!() }
            #[cfg(test)]
            mod tests {
                #[test]
                fn adds_the_tax() { assert_eq!(total(&Item::new(100)), 119); }
            }
        """,
        "src/goods/mod.rs": "pub struct Item {\n    pub cents: u32,\n}\n",
        "src/money.rs": "pub fn roundCents(amount: u32) -> u32 {\n    amount\n}\n",
    },
    "src/main/java/shop/Cart.java": {
        "pom.xml": "",
        "src/main/java/shop/Cart.java": """
            package shop;
            import shop.money.Money;
            class Cart {
                /** The price, rounded to cents. */
                int total(Item item) {}
            }
        """,
        "src/main/java/shop/Item.java": "class Item {\n    final int cents = 0;\n}\n",
        "src/main/java/shop/money/Money.java": """
            public class Money {
                public static int roundCents(int amount) { return amount; }
            }
        """,
        "src/test/java/shop/CartTest.java": """
            class CartTest {
                @Test
                void addsTheTax() { assertEquals(119, new Cart().total(new Item(100))); }
            }
        """,
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_the_model_sees_the_type_the_helper_and_the_test(folder, name):
    prompter = folder.write(PROJECTS[name]).prompter(name, "total")
    outline, tests = prompter.context.outline, prompter.context.tests
    assert "cents" in outline.replace("to cents", "") and "oundCents" in outline
    assert "119" in tests and "119" not in outline
