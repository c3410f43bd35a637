import unittest

from loans import late_fee, total_fee


class FeeTest(unittest.TestCase):
    def test_a_few_days_are_free(self):
        self.assertEqual(late_fee(3), 0)

    def test_each_day_counts_after_that(self):
        self.assertEqual(late_fee(10), 500)

    def test_the_fee_has_a_limit(self):
        self.assertEqual(late_fee(90), 1500)

    def test_the_fees_of_several_books_add_up(self):
        self.assertEqual(total_fee([3, 10, 90]), 2000)
