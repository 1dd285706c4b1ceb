// Business arithmetic: a bank repays its loans month by month, in decimals and by the calendar.
using System;

sealed class Loan(decimal principal, decimal yearlyRate, DateTime start, int months)
{
    static decimal Cents(decimal amount) => Math.Round(amount, 2, MidpointRounding.ToEven);

    static DateTime NextWorkingDay(DateTime day) => day.DayOfWeek switch
    {
        DayOfWeek.Saturday => day.AddDays(2),
        DayOfWeek.Sunday => day.AddDays(1),
        _ => day,
    };

    decimal Instalment()
    {
        decimal rate = yearlyRate / 12, growth = 1;
        for (int month = 0; month < months; month++)
            growth *= 1 + rate;
        return Cents(principal * rate * growth / (growth - 1));
    }

    // Adds the interest to that of the year in which it is paid.
    public void Repay(decimal[] interestByYear, int firstYear)
    {
        decimal balance = principal, instalment = Instalment();
        DateTime previous = start;
        for (int month = 1; month <= months && balance > 0; month++)
        {
            DateTime due = NextWorkingDay(start.AddMonths(month));
            int daysInYear = DateTime.IsLeapYear(due.Year) ? 366 : 365;
            decimal interest = Cents(balance * yearlyRate * (due - previous).Days / daysInYear);
            interestByYear[due.Year - firstYear] += interest;
            balance -= Math.Min(instalment - interest, balance);
            previous = due;
        }
    }
}

static class Program
{
    const int Loans = 26000, FirstYear = 2000;

    static void Main()
    {
        var random = new Random(5);
        var interestByYear = new decimal[60];
        for (int number = 0; number < Loans; number++)
        {
            DateTime start = new DateTime(FirstYear, 1, 1).AddDays(random.Next(7000));
            var loan =
                new Loan(random.Next(5000, 900000), random.Next(50, 1200) / 10000m, start, 12 * random.Next(5, 31));
            loan.Repay(interestByYear, FirstYear);
        }
        long checksum = 0;
        foreach (decimal interest in interestByYear)
            checksum = checksum * 31 + (long)(interest * 100);
        Console.WriteLine(checksum);
    }
}
