import unittest

from loans import late_fee, total_fee


class FeeTest(unittest.TestCase):
    def test_a_few_days_are_free(self):
        self.assertEqual(late_fee(3), 0)

    def test_a_late_book_costs_the_fee(self):
        self.assertEqual(late_fee(10), 500)

    def test_the_fees_of_several_books_add_up(self):
        self.assertEqual(total_fee([3, 10, 90]), 1000)
